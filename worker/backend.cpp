#include "worker/backend.hpp"

#include "support/error.hpp"

namespace gemmsmith {
namespace {

std::map<std::string, Backend>& registry() {
  static std::map<std::string, Backend> all;
  return all;
}

}  // namespace

bool register_backend(const std::string& name, Backend backend) { return registry().emplace(name, backend).second; }

const std::map<std::string, Backend>& backends() { return registry(); }

const Backend& backend_named(const std::string& name) {
  if (!registry().contains(name)) throw Unsupported("this worker was built without {}", name);
  return registry().at(name);
}

}  // namespace gemmsmith
