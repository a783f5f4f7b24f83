// For speed_of_fit.py, which supplies selector.hpp. Prints the nanoseconds of one `select` on the shapes of a CSV file:
// in a repeating order, as an application calls it, and in a random one, which the processor cannot predict.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "selector.hpp"

namespace gs = gemm_selector;

namespace {

/// The median of several rounds.
double nanoseconds_each(gs::Target target, const std::vector<gs::Problem>& problems) {
  std::vector<double> rounds;
  while (rounds.size() < 21) {
    const auto start = std::chrono::steady_clock::now();
    for (const gs::Problem& problem : problems) {
      const gs::Choice choice = gs::select(target, gs::DataType::f32, problem);
      asm volatile("" : : "r"(&choice) : "memory");  // all of the choice has to be made
    }
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    rounds.push_back(elapsed.count() / static_cast<double>(problems.size()));
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[rounds.size() / 2];
}

}  // namespace

int main(int /*argc*/, char** argv) {
  std::ifstream file(argv[1]);
  std::vector<gs::Problem> shapes;
  gs::Problem p;
  char comma = 0;
  for (std::string rest; std::getline(file, rest) && file >> p.m >> comma >> p.n >> comma >> p.k >> comma >> p.b;) {
    shapes.push_back(p);
  }
  std::vector<gs::Problem> calls(200'000);
  for (std::size_t i = 0; i < calls.size(); ++i) calls[i] = shapes[i % shapes.size()];

  const char* volatile device_name = "device";  // not known to the compiler
  const gs::Target target = gs::find_target(device_name);
  const double in_order = nanoseconds_each(target, calls);
  std::shuffle(calls.begin(), calls.end(), std::mt19937(1));
  std::printf("%f %f\n", in_order, nanoseconds_each(target, calls));
}
