// A library that is loaded only if it is asked for, so that neither the build nor the worker depends on it.
#pragma once

#include <dlfcn.h>

#include <initializer_list>

#include "support/error.hpp"

namespace gemmsmith {

/// It stays loaded, since its threads may still run.
class SharedLibrary {
 public:
  /// The first of `names` that loads. Throws Unsupported if none does.
  SharedLibrary(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (handle_ == nullptr) handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    }
    if (handle_ == nullptr) throw Unsupported("cannot load {}", fmt::join(names, " or "));
  }

  template <typename Signature>
  Signature* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Unsupported("the library has no function {}", name);
    return reinterpret_cast<Signature*>(address);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace gemmsmith
