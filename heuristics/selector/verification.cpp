#include "heuristics/selector/verification.hpp"

#include "core/variables.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith {
namespace {

bool has_builtin_name(const Family& family) { return Catalog::builtin().all().contains(family.name); }

bool is_builtin(const Family& family) {
  return has_builtin_name(family) && Catalog::builtin().at(family.name).has_code_of(family);
}

bool is_at(const Family& family, const std::string& revision) {
  return family.revision == revision || family.aliases.contains(revision);
}

}  // namespace

void Verification::add(const Family& family) {
  if (family.revision == kImportedRevision) return;
  families[family.name] = {family.revision, is_builtin(family) ? "" : family.own_revision};
}

bool Verification::covers(const Kernel& kernel, const Problem& problem) const {
  const auto code = families.find(kernel.family().name);
  const auto where = configs.find(kernel.config().text);
  return code != families.end() && is_at(kernel.family(), code->second.revision) && where != configs.end() &&
         where->second.holds(problem_scope(problem));
}

bool Verification::was_edited(const Family& family) const {
  const auto found = families.find(family.name);
  if (found == families.end() || is_at(family, found->second.revision) || is_builtin(family)) return false;
  if (!found->second.own_revision.empty()) return found->second.own_revision != family.own_revision;
  const bool has_includes = family.own_revision != family.revision;
  return !has_includes && !has_builtin_name(family);
}

}  // namespace gemmsmith
