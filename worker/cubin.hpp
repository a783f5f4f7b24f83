// What NVIDIA's OpenCL calls a binary is PTX, which takes a tenth of a second to assemble at each start. It also loads
// the assembled form, which only the driver's CUDA half gives out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gemmsmith {

/// For a GPU with this compute capability, such as 90. Nothing if the driver does not oblige.
std::optional<std::string> cubin_of(const std::string& ptx, std::int64_t sm);

}  // namespace gemmsmith
