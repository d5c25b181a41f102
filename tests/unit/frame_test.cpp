#include "stacks/frame.h"

#include <gtest/gtest.h>

#include "support/text.h"

namespace ptrguard {
namespace {

Frame at(const char* function, const char* module, const char* file = "") { return {function, file, 1, module, 0}; }

std::string names(const std::vector<Frame>& frames) {
  std::vector<std::string> functions;
  for (const Frame& frame : frames) functions.push_back(frame.function);
  return join(functions, " < ");
}

const Frame kHook = at("cuLaunchKernel", "/opt/lib/libptrguard.so"), kMain = at("main", "app", "app.cu");

TEST(frame, the_runtime_the_stubs_and_the_start_up_are_folded_away) {
  const std::vector<Frame> frames{kHook,
                                  at("libcudart_static_4d8b", "app"),
                                  at("cudaLaunchKernel", "app"),
                                  at("cudaLaunchKernel<char>", "app", "/cuda/include/cuda_runtime.h"),
                                  at("__device_stub__Z4fillPf", "app", "/tmp/app.cudafe1.stub.c"),
                                  at("fill<float>", "app", "app.cu"),
                                  at("step", "app", "app.cu"),
                                  kMain,
                                  at("__libc_start_main", "/lib/libc.so.6"),
                                  at("_start", "app")};
  EXPECT_EQ(names(folded(frames, "void ns::fill<float>(float*)")), "step < main");
}

TEST(frame, a_users_function_is_kept_whatever_its_name) {
  EXPECT_EQ(names(folded({kHook, at("fill", "app", "app.cpp"), kMain}, "fill")), "fill < main");
  EXPECT_EQ(names(folded({kHook, at("cudaCheck", "app", "app.cu"), kMain})), "cudaCheck < main");
  EXPECT_EQ(names(folded({kHook, at("cudaLaunchKernel", "libcudart.so.13"), at("fill(int)", "app")}, "fill(float*)")),
            "fill(int)");
}

TEST(frame, the_users_frame_lies_outside_vendor_code) {
  const std::vector<Frame> frames{at("cublasSaxpy", "libcublas.so.13"),
                                  at("sort", "app", "/cuda/include/thrust/sort.h"), kMain};
  EXPECT_EQ(user_frame(frames), &frames[2]);
  const std::vector<Frame> interpreted{at("launch", "plugin.so"), at("eval", "python", "ceval.c")};
  EXPECT_EQ(user_frame(interpreted), &interpreted[0]);
  EXPECT_EQ(user_frame({}), nullptr);
}

}  // namespace
}  // namespace ptrguard
