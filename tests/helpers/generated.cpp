#include "tests/helpers/generated.hpp"

#include <fmt/format.h>

#include <sstream>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {
namespace {

// Each reads questions from the file that is its argument: a device and a version that end in tabs, then numbers.

constexpr const char* kAskingCpp = R"(
#include "selector.hpp"
#include <fstream>
#include <iostream>
#include <string>
namespace gs = gemm_selector;

int main(int, char** argv) {
  const char* matches[] = {"device", "architecture", "generic", "none"};
  std::ifstream file(argv[1]);
  gs::Problem p;
  int type = 0;
  for (std::string name, version; std::getline(std::getline(file, name, '\t'), version, '\t'); file.ignore()) {
    file >> type >> p.m >> p.n >> p.k >> p.b >> p.trans_a >> p.trans_b >> p.rhs_constant;
    const gs::Choice choice = gs::select(gs::find_target(name, version), static_cast<gs::DataType>(type), p);
    std::cout << matches[static_cast<int>(choice.match)] << ' ' << choice.config << '\n';
  }
}
)";

constexpr const char* kAskingC = R"(
#include "selector.h"
#include <stdio.h>

static bool read_text(FILE* file, char* text) {
  int c;
  while ((c = fgetc(file)) != EOF && c != '\t') *text++ = (char)c;
  *text = '\0';
  return c != EOF;
}

int main(int argc, char** argv) {
  const char* matches[] = {"device", "architecture", "generic", "none"};
  FILE* file = fopen(argv[argc - 1], "r");
  char name[200], version[200];
  long v[8];
  while (read_text(file, name) && read_text(file, version) &&
         fscanf(file, "%ld %ld %ld %ld %ld %ld %ld %ld%*c", v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7) == 8) {
    const gemm_selector_problem p = {v[1], v[2], v[3], v[4], v[5] != 0, v[6] != 0, v[7] != 0};
    const gemm_selector_choice choice =
        gemm_selector_select(gemm_selector_find_target_with_version(name, version), (gemm_selector_dtype)v[0], p);
    printf("%s %s\n", matches[choice.match], choice.config);
  }
  return fclose(file);
}
)";

constexpr const char* kAskingPython = R"(
import re, sys
import selector
for name, version, numbers in re.findall("([^\t]*)\t([^\t]*)\t(.*)\n", open(sys.argv[1], encoding="utf-8").read()):
    dtype, *problem = map(int, numbers.split())
    choice = selector.select(*problem, device=selector.find_target(name, version), dtype=sys.argv[2 + dtype])
    assert all(f"{name}={value}" in choice.config.split() for name, value in choice.parameters.items())
    print(choice.match, choice.config)
)";

std::string output_of_program(const std::vector<std::string>& command) {
  const Finished finished = run_program(command);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return finished.out;
}

}  // namespace

void check_all_languages(const std::string& model_file, const std::vector<Question>& questions,
                         const std::vector<std::string>& answers, const std::string& claims) {
  Scratch scratch;
  for (const auto& [format, file] :
       {std::pair("cpp", "selector.hpp"), {"c", "selector.h"}, {"python", "selector.py"}}) {
    output_of({"generate", "--model", model_file, "--format", format, "--out", scratch / file});
  }
  std::string text;
  for (const auto& [device, p, version] : questions) {
    text += fmt::format("{}\t{}\t{} {} {} {} {} {:d} {:d} {:d}\n", device, version, static_cast<int>(p.dtype), p.m, p.n,
                        p.k, p.b, p.trans_a, p.trans_b, p.rhs_constant);
  }
  const std::string asked = scratch.add("questions.txt", text);
  const auto check = [&](const std::string& language, const std::string& output) {
    std::istringstream lines(output);
    for (std::size_t i = 0; i < questions.size(); ++i) {
      std::string answer;
      std::getline(lines, answer);
      if (answer == answers[i]) continue;
      FAIL(language << " has '" << answer << "' and not '" << answers[i] << "' for " << questions[i].problem.text()
                    << " on " << questions[i].device);
    }
  };
  for (const char* compiler : {"g++", "clang++"}) {
    check(compiler, compile_and_run(compiler, scratch, kAskingCpp + claims, asked));
  }
  for (const char* compiler : {"gcc", "clang"}) {
    output_of_program({compiler, "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror",
                       scratch.add("main.c", kAskingC), "-o", scratch / "main"});
    check(compiler, output_of_program({scratch / "main", asked}));
  }
  std::vector<std::string> python{"python3", "-W", "error::SyntaxWarning", scratch.add("main.py", kAskingPython),
                                  asked};
  for (const DataTypeInfo& type : kDataTypes) python.emplace_back(type.name);
  check("Python", output_of_program(python));
}

}  // namespace gemmsmith::testing
