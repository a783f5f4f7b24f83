// Prints shapes of the domain `any` as CSV, for a device with so many compute units.
// Usage: gemmsmith-draw-shapes COUNT SEED COMPUTE_UNITS

#include <fmt/format.h>

#include <iostream>

#include "workloads/domain.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 3) throw std::runtime_error("Usage: gemmsmith-draw-shapes COUNT SEED COMPUTE_UNITS");
  gemmsmith::Random random(std::stoull(words[1]));
  const gemmsmith::Device device{.compute_units = std::stoll(words[2])};
  fmt::print("m,n,k,b,rhs_constant,trans_a,trans_b\n");
  for (const auto& p : gemmsmith::Domain().draw(std::stoull(words[0]), gemmsmith::DataType::f32, device, random)) {
    fmt::print("{},{},{},{},{:d},{:d},{:d}\n", p.m, p.n, p.k, p.b, p.rhs_constant, p.trans_a, p.trans_b);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
