// All that subscribe to events, in the order in which they get them. An answer or a refusal ends an event, so the rows
// after it do not get that one. Whoever includes this defines
//   SUBSCRIBER(type, name, what its constructor is given...)
// A row is given parts of the sanitizer, or other rows. A constructor may keep a later row, but not use it.
// clang-format off

// It only notes which copy the thread is in, and must know that before anything reads the copy's memory.
SUBSCRIBER(HostAccessCheck, host_access,      map, reporter, hints, verdicts, copies)

// It must know of new memory before the map's epoch moves, since only the first launch after that tells what it writes.
SUBSCRIBER(UnwrittenCheck,  unwritten,        sources, reporter, verdicts)

// The records come first, so that checks find an event's effect in the model. The timeline asks which device a context
// is of, so the devices' records follow it.
SUBSCRIBER(Lifetimes,       lifetimes,        options, driver, devices, stacks, registry, provenance, map, contents,
                                              timeline, frees)
SUBSCRIBER(BlockRecords,    block_records,    map, contents, timeline, reporter, frees)
SUBSCRIBER(CodeRecords,     code_records,     registry, kernels)
SUBSCRIBER(TransferEffects, transfer_effects, driver, stacks, map, contents, uploads, timeline, unknown_results,
                                              awaited_uploads)
SUBSCRIBER(NodeSites,       node_sites,       stacks, map, timeline, graph_addresses)
SUBSCRIBER(CapturedCalls,   captured_calls,   stacks, map, timeline, verdicts, library_calls, node_sites)
SUBSCRIBER(StreamRecords,   stream_records,   timeline, marks)
SUBSCRIBER(CapturedStreams, captured_streams, timeline)
SUBSCRIBER(OrderRecords,    order,            driver, devices, map, timeline, clocks)
SUBSCRIBER(DeviceRecords,   device_records,   devices, map)
SUBSCRIBER(GraphTracker,    graphs,           driver, devices, reporter, kernels, launches, node_sites)
SUBSCRIBER(Hints,           hints,            stacks, symbolizer, map, uploads)

// The checks of a call as the program made it. A new check usually belongs at the end of these.
SUBSCRIBER(AwaitedUploads,  awaited_uploads,  map, contents, reporter, verdicts)
SUBSCRIBER(FreeCheck,       frees,            provenance, hints)
SUBSCRIBER(CopyCheck,       copies,           driver, symbolizer, provenance, map, held_blocks, timeline, hints)
SUBSCRIBER(LibraryCheck,    library_calls,    driver, provenance, contents, held_blocks, timeline, hints, verdicts,
                                              executions)
SUBSCRIBER(UseCheck,        uses,             stacks, provenance, contents, timeline, clocks, ledger, reporter, order,
                                              races)
SUBSCRIBER(LeakCheck,       leaks,            options, symbolizer, reporter, failures, lifetimes)
SUBSCRIBER(UnfollowedPools, unfollowed_pools, options, stacks, map, reporter)
SUBSCRIBER(LimitCheck,      limits,           driver)
SUBSCRIBER(LaunchCheck,     launches,         options, driver, stacks, map, contents, timeline, reporter,
                                              unknown_results, kernels, judge, watch, faults, quarantine, node_sites,
                                              unwritten, uses)
SUBSCRIBER(GraphCheck,      graph_launches,   options, driver, stacks, provenance, map, contents, timeline,
                                              unknown_results, verdicts, judge, copies, transfer_effects, watch, graphs,
                                              launches, unwritten, quarantine)
SUBSCRIBER(GraphOrder,      graph_order,      map, clocks, ledger, graphs, order, uses, races, captured_calls)

// These make calls in the program's place, so they follow all that may refuse one. Red zones are read before the
// quarantine takes their allocation.
SUBSCRIBER(DeepCheck,       deep,             options, driver, devices, stacks, provenance, map, timeline, reporter,
                                              verdicts, kernels, deep_findings)
SUBSCRIBER(DeepGraphs,      deep_graphs,      driver, stacks, graphs, deep)
SUBSCRIBER(QuarantineCheck, quarantine,       options, driver, devices, stacks, provenance, map, contents, held_blocks,
                                              timeline, reporter, graph_addresses)

// What has finished is known by now, and what checked kernels recorded is reported before the fault that followed.
SUBSCRIBER(Watch,           watch,            marks)
SUBSCRIBER(FaultCheck,      faults,           options, devices, stacks, provenance, map, timeline, reporter, threads,
                                              verdicts, prover, suspicion, watch, graph_marks)
SUBSCRIBER(ScopeWait,       scope_wait,       driver, devices, timeline, faults)

// It launches a graph in the program's place, which ends that event.
SUBSCRIBER(GraphMarks,      graph_marks,      options, driver, graphs)
// clang-format on
