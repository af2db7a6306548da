real half_normal_lpdf(real x) {
  return -0.5 * square(x);
}
