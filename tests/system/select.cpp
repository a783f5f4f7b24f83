// Prints the configuration that selector.hpp has for each line of m,n,k,b,trans_a,trans_b,rhs_constant on an H200.

#include <iostream>

#include "selector.hpp"

int main() {
  namespace gs = gemm_selector;
  constexpr gs::Target kTarget = gs::find_target("NVIDIA H200");
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  gs::Problem p;
  for (char comma = 0; std::cin >> p.m >> comma >> p.n >> comma >> p.k >> comma >> p.b >> comma >> p.trans_a >> comma >>
                       p.trans_b >> comma >> p.rhs_constant;) {
    std::cout << gs::select(kTarget, gs::DataType::f16, p).config << '\n';
  }
}
