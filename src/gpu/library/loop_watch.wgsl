// Mesa's lavapipe lets the loops of a thread go round 65,535 times in all, and after that runs the
// body of each just once. So a kernel ends with a loop of two rounds, and raises the device's alarm
// if that was cut short.
fn check_loops() {
  var rounds = 0u;
  while (rounds < given.zero + 2u) { rounds++; }
  if (rounds != 2u) { store_alarm(0, 1); }
}
