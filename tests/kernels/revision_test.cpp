#include "kernels/revision.hpp"

#include "kernels/manifest.hpp"
#include "support/random.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {

TEST_CASE("comments and layout are no part of the code") {
  const auto [one, other] = GENERATE(table<std::string, std::string>({
      {"f(a, b);", "f( /* first */ a,\n\tb ) ;  // don't\n"},
      {"int x;", "int/**/x;"},
      {"a; b;", "a; // a comment that goes on \\\n c;\nb;"},
      {"#define X 1 + 2\nX", "  #  define X 1 /* over\nlines */ + \\\n 2  // and a remark\n\nX"},
      {"#endif\n", "#endif"},
      {"x = '\"';", "x = '\"';  // \""},
      {"x;", "x; /* never closed"},
  }));
  CHECK(bare_code(one) == bare_code(other));
}

TEST_CASE("what only looks like a comment or like layout is code") {
  const auto [one, other] = GENERATE(table<std::string, std::string>({
      {R"(asm("//sm_90a wgmma;");)", R"(asm("//sm_90a mma;");)"},
      {R"(f("\" /* a */");)", R"(f("\" /* b */");)"},
      {R"(f("a b");)", R"(f("a  b");)"},
      {"a - -b", "a--b"},
      {"a / *b", "a /*b"},
      {"unsigned int", "unsignedint"},
      {"#define F (x)", "#define F(x)"},
      {"#define X 1\n+ 2", "#define X 1 + 2"},
      {"// off \\\nx = 1;", "// off\nx = 1;"},
  }));
  CHECK(bare_code(one) != bare_code(other));
}

TEST_CASE("no built-in family's revision changes with comments at random line ends") {
  Random random(1);
  for (const auto& [name, family] : builtin().all()) {
    FamilyFiles files = family.files;
    for (auto& [file, source] : files.sources) {
      std::string commented;
      for (const char letter : source) {
        if (letter == '\n' && !commented.ends_with('\\') && random() % 3 == 0) commented += " // it's \"/* so\n";
        commented += letter;
      }
      source = commented;
    }
    INFO(name);
    CHECK(read_manifest(files).revision == family.revision);
  }
}

TEST_CASE("manifests without their sources are the same family only by their stored revision") {
  Family one = read_manifest({toy_family("{}").files.manifest, {{"toy.cl", ""}}});
  Family other = one;
  restore_revision(one, "old");
  restore_revision(other, "new");
  CHECK_FALSE(one.has_code_of(other));
  CHECK(one.has_code_of(one));
}

}  // namespace gemmsmith::testing
