#include "kernels/revision.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/expression_text.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

std::string digest_of_code(const Family& family, const Json& manifest,
                           const std::map<std::string, std::string>& sources) {
  Json code = {family.library, sources};
  for (const char* key : {"let", "temporaries", "stages"}) code.push_back(manifest.value(key, Json()));
  if (manifest.contains("layouts")) code.push_back(manifest.at("layouts"));
  for (const Parameter& parameter : family.parameters) {
    code.push_back(parameter.name);
    if (parameter.when.constant()) continue;
    // As written, so that it stays the same when a new built-in name makes a parameter shadow it.
    std::string condition = parameter.when.text();
    std::erase(condition, kShadowMark);
    code.push_back({condition, parameter.usual});
  }
  return digest(json_text(code));
}

/// The length of the white space or comment that `code` starts with; 0 for anything else.
std::size_t gap_length(std::string_view code) {
  if (code.starts_with("//")) return std::min(code.find('\n'), code.size());
  if (code.starts_with("/*")) return std::min(code.find("*/", 2), code.size() - 2) + 2;
  return std::string_view(" \t\v\f\n").find(code.front()) != std::string_view::npos ? 1 : 0;
}

/// The length of the string or character literal that `code` starts with; 1 for anything else.
std::size_t literal_length(std::string_view code) {
  if (code.front() != '"' && code.front() != '\'') return 1;
  std::size_t end = 1;
  while (end < code.size() && code[end] != code.front() && code[end] != '\n') end += code[end] == '\\' ? 2 : 1;
  return end < code.size() && code[end] == code.front() ? end + 1 : 1;
}

/// Whether two characters would mean something else without a space between them, as in `- -` or `#define F (x)`.
bool must_stay_apart(char left, char right, bool is_in_directive) {
  const auto is_word = [](char letter) {
    return is_word_character(letter) || letter == '$' || static_cast<unsigned char>(letter) > '~';
  };
  const auto is_operator = [](char letter) {
    return std::string_view("+-*/%&|^<>=!:.#").find(letter) != std::string_view::npos;
  };
  if (is_word(left)) return is_word(right) || (is_in_directive && right == '(');
  return is_operator(left) && is_operator(right);
}

}  // namespace

std::string bare_code(std::string_view source) {
  std::string joined;
  for (const char letter : source) {
    letter == '\n' && joined.ends_with('\\') ? joined.pop_back() : joined.push_back(letter);
  }

  std::string code;
  bool starts_line = true;
  bool is_in_directive = false;
  bool follows_gap = false;
  for (std::string_view rest = joined; !rest.empty();) {
    if (rest.front() == '\n') {
      if (std::exchange(is_in_directive, false)) code += '\n';
      starts_line = true;
    }
    if (const std::size_t gap = gap_length(rest); gap > 0) {
      rest.remove_prefix(gap);
      follows_gap = true;
      continue;
    }
    if (std::exchange(starts_line, false) && rest.front() == '#') {
      code += '\n';
      is_in_directive = true;
    }
    if (std::exchange(follows_gap, false) && !code.empty() &&
        must_stay_apart(code.back(), rest.front(), is_in_directive)) {
      code += ' ';
    }
    const std::size_t length = literal_length(rest);
    code += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return is_in_directive ? code + '\n' : code;
}

void assign_revision(Family& family, const Json& manifest) {
  std::map<std::string, std::string> bare = family.files.sources;
  for (auto& [name, source] : bare) {
    if (!family.is_external) source = bare_code(source);  // which may be in any language
  }
  family.revision = digest_of_code(family, manifest, bare);
  std::erase_if(bare, [](const auto& source) { return source.first.starts_with('@'); });
  family.own_revision = digest_of_code(family, manifest, bare);

  family.aliases = {digest_of_code(family, manifest, family.files.sources)};  // 0.1 took the comments in
  family.aliases.erase(family.revision);
}

void restore_revision(Family& family, const std::string& stored) {
  family.aliases.insert(std::exchange(family.revision, stored));
  // An import has a manifest without its sources, whose digests say nothing about the code that was timed.
  const auto& sources = family.files.sources;
  if (std::ranges::any_of(sources, [](const auto& source) { return !source.second.empty(); })) return;
  family.aliases.clear();
  family.own_revision.clear();
}

}  // namespace gemmsmith
