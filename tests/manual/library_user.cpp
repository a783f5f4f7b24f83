// Uses the runtime library's API as docs/runtime.md has it. It runs in a folder with a release's fixtures.

#define CL_TARGET_OPENCL_VERSION 120
#include <array>
#include <fstream>
#include <gemmsmith/family_files.hpp>
#include <gemmsmith/match.hpp>
#include <gemmsmith/problem.hpp>
#include <gemmsmith/requantization.hpp>
#include <gemmsmith/runtime.hpp>
#include <iostream>
#include <iterator>

namespace {

namespace gs = gemmsmith::runtime;
using gemmsmith::DataType;
using gemmsmith::Match;
using gemmsmith::Problem;

static_assert(static_cast<int>(DataType::f32) == 0 && static_cast<int>(DataType::f16) == 1 &&
              static_cast<int>(DataType::f16_acc16) == 2 && static_cast<int>(DataType::qasymm8) == 3 &&
              static_cast<int>(DataType::qasymm8_signed) == 4 && static_cast<int>(DataType::qsymm8) == 5 &&
              static_cast<int>(DataType::qsymm8_per_channel) == 6);
static_assert(Match::device < Match::architecture && Match::architecture < Match::generic &&
              Match::generic < Match::none);
static_assert(gs::Error::Kind::invalid_input < gs::Error::Kind::unsupported &&
              gs::Error::Kind::build_failed < gs::Error::Kind::opencl);
static_assert(Problem{2, 3, 4, 5, DataType::f16, true, false, false} == Problem{.m = 2,
                                                                                .n = 3,
                                                                                .k = 4,
                                                                                .b = 5,
                                                                                .dtype = DataType::f16,
                                                                                .trans_a = true,
                                                                                .trans_b = false,
                                                                                .rhs_constant = false});
static_assert(Problem{} == Problem{1, 1, 1, 1, DataType::f32, false, false, true} && Problem{1} < Problem{2});

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

std::string text_of(const char* path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct Device {
  Device() {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr);
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, id, 0, nullptr);
  }

  template <typename Element>
  [[nodiscard]] cl_mem filled(Element value) const {
    std::array<Element, 64> values{};
    values.fill(value);
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values.data(), nullptr);
  }

  template <typename Element>
  [[nodiscard]] Element at(cl_mem buffer, std::size_t index) const {
    Element value{};
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, nullptr, nullptr);
    return value;
  }

  cl_device_id id = nullptr;
  cl_context context;
  cl_command_queue queue;
};

void choose(const Device& device) {
  const Problem problem{2, 3, 4};
  require(problem.text() == "2x3x4" && problem.flops() == 48, "a problem's text and operations");
  for (const gs::Selector& selector : {gs::Selector(device.id), gs::Selector("model.json", device.id)}) {
    const gs::Selector::Choice choice = selector.select(problem);
    require(!choice.config.empty() && choice.tuned_on.empty() == (choice.match == Match::generic), "a choice");
  }
  require(name_of(Match::architecture) == "architecture", "the name of a match");
}

void multiply_floats(const Device& device, const gs::Context& context) {
  const Problem problem{.m = 2, .n = 3, .k = 4};
  gemmsmith::Layout layout = gemmsmith::Layout::dense(problem);
  require(layout.a.ld == 4 && layout.b.stride == 12, "the dense layout");
  layout.c = gemmsmith::MatrixLayout{.offset = 1, .ld = 5, .stride = 0};
  context.compile("packed m0=1 wide=0", problem);
  const gs::Plan plan(context, device.queue, "packed m0=1 wide=0", problem, layout);
  gs::Weights weights = plan.pack({.b = device.filled(9.0F)});
  plan.repack({.b = device.filled(3.0F)}, weights);
  require(weights.is_packed() && plan.accepts(weights) && !plan.accepts(gs::Weights()), "weights");

  cl_mem c = device.filled(10.0F);
  const gs::Operands operands{device.filled(1.0F), nullptr, &weights, c, 2, 0.5};
  cl_event done = nullptr;
  plan.enqueue(operands, {}, &done);
  plan.enqueue(operands, std::span(&done, 1));
  require(device.at<float>(c, 6) == 24 + (24 + 5) / 2.0F && device.at<float>(c, 5) == 10, "a product with a layout");
}

void multiply_bytes(const Device& device, const gs::Context& context) {
  const gemmsmith::Requantization quarter = gemmsmith::Requantization::from_scale(0.25);
  require(quarter.multiplier == 1 << 30 && quarter.shift == 1 && quarter.apply(40, 7, DataType::qasymm8) == 17,
          "a scale");
  const gs::Plan plan(context, device.queue, "packed m0=1 wide=0",
                      {.m = 2, .n = 3, .k = 4, .dtype = DataType::qasymm8, .rhs_constant = false});
  cl_mem c = device.filled(cl_uchar{0});
  plan.enqueue({.a = device.filled(cl_uchar{5}),
                .b = device.filled(cl_uchar{4}),
                .c = c,
                .bias = device.filled(cl_int{4}),
                .requantization = quarter,
                .channel_requantization = nullptr,
                .a_zero = 2,
                .b_zero = 1,
                .c_zero = 7});
  require(device.at<cl_uchar>(c, 5) == 17, "a quantized product");
}

void run_layer(const Device& device, const gs::Context& context) {
  const gs::Selector selector("model.json", device.id);
  const Problem longest{.m = 4, .n = 3, .k = 4, .bias = true, .activation = gemmsmith::Activation::relu};
  const gs::Layer layer(context, device.queue, selector, longest, device.filled(2.0F),
                        {.max_packings = 1, .allocates_scratch = true, .storage = gemmsmith::WeightStorage::copied});
  require(layer.packings() >= 1 && !layer.reads_b_in_place() && layer.scratch_bytes() == 0, "a layer's memory");
  require(layer.config(4) == context.choose(selector, longest), "a layer's choice");
  cl_mem c = device.filled(0.0F);
  layer.enqueue(2, {.a = device.filled(1.0F), .c = c, .bias = device.filled(-3.0F)});
  require(device.at<float>(c, 5) == 5 && device.at<float>(c, 6) == 0, "a layer's product at a shorter length");
}

bool is_refused(const Device& device, const gs::Context& context, const char* config, gs::Error::Kind kind) try {
  const gs::Plan plan(context, device.queue, config, {3, 4, 5});
  return false;
} catch (const gs::Error& error) {
  return error.kind() == kind && error.status() == CL_SUCCESS;
}

}  // namespace

int main() try {
  const Device device;
  const gemmsmith::FamilyFiles strips{.manifest = text_of("families/strips/manifest.json"),
                                      .sources = {{"strips.cl", text_of("families/strips/strips.cl")}}};
  const gs::Context context(
      device.context, device.id,
      gs::Options{
          .cache_folder = gs::default_cache_folder(), .family_folders = {"families/packed"}, .families = {strips}});
  choose(device);
  multiply_floats(device, context);
  multiply_bytes(device, context);
  run_layer(device, context);
  require(is_refused(device, context, "strips ROWS=4 group=16", gs::Error::Kind::unsupported), "a broken rule");
  require(is_refused(device, context, "nonsense", gs::Error::Kind::invalid_input), "an unknown family");
  std::cout << "all as the manual says\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
