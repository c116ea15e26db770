#!/usr/bin/env bash
# gpt2.sh generate|finetune [OPTION...]: builds the GPT-2 example, downloads $MODEL, and continues
# $PROMPT or trains on the file $TEXT.
source "$(dirname "$0")/common.sh"

command=${1:?usage: gpt2.sh generate|finetune [OPTION...]}
shift
scripts/install-packages.sh library
scripts/build.sh "$BUILD" gpt2
folder=$(scripts/model.sh "${MODEL:-distilbert/distilgpt2}" tokenizer.json)

if [[ $command == generate ]]; then
  usual=(--prompt "${PROMPT-The oldest joint in woodworking is}")
else
  [[ -n ${TEXT:-} ]] || cat docs/*.md >"$BUILD/docs.txt"
  usual=("${TEXT:-$BUILD/docs.txt}" --steps 30 --output "$BUILD/gpt2-finetuned")
fi
exec "$BUILD/examples/gpt2" "$command" "$folder" "${usual[@]}" "$@"
