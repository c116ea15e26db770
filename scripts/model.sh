#!/usr/bin/env bash
# model.sh OWNER/NAME [FILE...]: downloads config.json, model.safetensors and the other FILEs of a
# Hugging Face model into the user's cache, unless they are there, and prints their folder. With
# --no-weights first, leaves out model.safetensors.
source "$(dirname "$0")/common.sh"

weights=(model.safetensors)
if [[ ${1:-} == --no-weights ]]; then
  weights=()
  shift
fi
model=${1:-}
if [[ ! $model =~ ^[[:alnum:]][[:alnum:]._-]*/[[:alnum:]][[:alnum:]._-]*$ ]]; then
  echo "A model is named OWNER/NAME, such as distilbert/distilgpt2; got '$model'" >&2
  exit 2
fi
shift
folder=$CACHE/models/$model

mkdir -p "$folder"
exec {lock}>"$folder.lock"
flock "$lock"
for file in config.json "${weights[@]}" "$@"; do
  [[ ! -f $folder/$file ]] || continue
  scripts/install-packages.sh download
  say "Downloading $file of $model into $folder"
  curl --fail --location --silent --show-error --retry 3 --remove-on-error \
    --output "$folder/$file.part" "${HF_ENDPOINT:-https://huggingface.co}/$model/resolve/main/$file"
  mv "$folder/$file.part" "$folder/$file"
done
echo "$folder"
