// Reads a file of draws once. Prints the processor seconds that this took, the
// number of values, and the sum of their sizes.

#include <cmath>
#include <ctime>
#include <iomanip>
#include <iostream>

#include "client/io/draws/read.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: bench-read-draws FILE\n";
    return 2;
  }
  const std::clock_t start = std::clock();
  const auto read = localmass::io::ReadDraws(argv[1]);
  const auto ticks = static_cast<double>(std::clock() - start);
  if (!read.ok()) {
    std::cerr << read.status() << "\n";
    return 1;
  }
  const auto& values = read->measure.draws().values().values();
  double sum = 0;
  for (const double value : values) sum += std::abs(value);
  std::cout << std::setprecision(17) << ticks / CLOCKS_PER_SEC << " "
            << values.size() << " " << sum << "\n";
}
