fn copy(item: index) {
  store_output(item, load_input(item));
}
