// Kernels and graphs are started, and executable graphs are made and changed.
#pragma once

#include <optional>

#include "base/device/driver.h"
#include "base/function_ref.h"
#include "engine/events/event.h"

namespace ptrguard {

// A launch that only repeats a cleared one has neither of these.
struct Launching {
  const LaunchRequest& request;
  Stream stream;
  FunctionRef<Status(const LaunchRequest&)> launch;  // makes the call for another kernel and its parameters
};
struct LaunchReturned {
  KernelHandle kernel;
  Status status;
};
// By a call that does not show the arguments.
struct LaunchedUnchecked {
  Stream stream;
};

// Other than by a capture: it is added to a graph, or set in one or in an executable graph.
struct KernelNodeMade {
  const LaunchRequest& request;
};
struct GraphInstantiated {
  GraphExecHandle exec;
  GraphHandle graph;
};
struct GraphUpdated {
  GraphExecHandle exec;
  GraphHandle graph;
};
struct KernelNodeSet {
  GraphExecHandle exec;
  NodeHandle node;
  const LaunchRequest& request;
};
struct ChildGraphSet {
  GraphExecHandle exec;
  NodeHandle node;
  GraphHandle child;
};
struct TransferNodeSet {
  GraphExecHandle exec;
  NodeHandle node;
  std::optional<Transfer> transfer;  // with none, the node may write anything
};
struct EventNodeSet {
  GraphExecHandle exec;
  NodeHandle node;
  EventHandle event;
};
struct NodeEnabled {
  GraphExecHandle exec;
  NodeHandle node;
  bool is_enabled;
};
struct DestroyingGraph {
  GraphExecHandle exec;
};
struct UploadingGraph {
  GraphExecHandle exec;
};
struct LaunchingGraph {
  GraphExecHandle exec;
  Stream stream;
};
struct GraphLaunchReturned {
  GraphExecHandle exec;
  Status status;
};

}  // namespace ptrguard
