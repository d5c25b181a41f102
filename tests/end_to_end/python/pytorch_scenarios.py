"""Bugs inside PyTorch's pool, and their fixed twins. usage: pytorch_scenarios.py KERNELS bug|fixed SCENARIO..."""

import ctypes
import sys
import threading

import torch

kernels, bug, pointer = ctypes.CDLL(sys.argv[1]), sys.argv[2] == "bug", ctypes.c_void_p


def stream():
    return pointer(torch.cuda.current_stream().cuda_stream)


def filled(count):
    tensor = torch.empty(count, device="cuda")  # at: filled
    assert kernels.launch_ones(pointer(tensor.data_ptr()), count, stream()) == 0  # at: fill
    return tensor


def computed_index():
    x = torch.empty(1000, device="cuda")  # at: computed_index allocated
    kernels.launch_pick(pointer(x.data_ptr()), 999 + bug, stream())  # at: computed_index


def index_in_a_graph():
    """With the bug it lands in the rounding of a block that only the graph still has."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = torch.empty(37, device="cuda")  # at: index_in_a_graph allocated
        kernels.launch_pick(pointer(x.data_ptr()), 36 + bug, stream())
    del x
    graph.replay()  # at: index_in_a_graph
    torch.cuda.synchronize()


def overflow():
    """By one element, which the rounded size would hide."""
    x = torch.empty(1000, device="cuda")  # at: overflow allocated
    kernels.launch_ones(pointer(x.data_ptr()), 1001 if bug else 1000, stream())  # at: overflow


def far_overflow():
    x = torch.empty(1000, device="cuda")  # at: far_overflow allocated
    kernels.launch_ones(pointer(x.data_ptr()), 1100 if bug else 1000, stream())  # at: far_overflow


def stale_pointer():
    x = torch.empty(1000, device="cuda")  # at: stale_pointer allocated
    address = x.data_ptr()
    if bug:
        del x  # at: stale_pointer freed
    kernels.launch_ones(pointer(address), 1000, stream())  # at: stale_pointer


def missing_record_stream():
    side, y = torch.cuda.Stream(), filled(3000)
    x = filled(3000)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        kernels.launch_twice(pointer(y.data_ptr()), pointer(x.data_ptr()), 3000, stream())  # at: missing_record_stream
        filled(1)  # as small as a flag, but nothing else can see it
    if not bug:
        x.record_stream(side)
    del x  # at: missing_record_stream freed
    others = [filled(3000) for _ in range(4)]
    torch.cuda.synchronize()
    return others, filled(3000)


def packed_input():
    """The table begins where another tensor ends. Without the bug, its address is only that end, and in an unused slot."""
    before, table, out, index, graph = filled(128), filled(128), filled(128), filled(1), torch.cuda.CUDAGraph()
    assert table.data_ptr() == before.data_ptr() + 512
    with torch.cuda.graph(graph):
        kernels.launch_from_the_end(pointer(before.data_ptr()), 128, stream())
        given = [pointer(tensor.data_ptr()) for tensor in ((out, table, index, out) if bug else (out, out, index, table))]
        kernels.launch_look_up(*given, stream())
    del table
    graph.replay()  # at: packed_input
    torch.cuda.synchronize()


def deleted_input():
    x, y, batch, graph = filled(1000), filled(1000), filled(1000), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.launch_twice(pointer(y.data_ptr()), pointer(x.data_ptr()), 1000, stream())
    graph.replay()
    if bug:
        x = batch  # at: deleted_input freed
    try:
        graph.replay()  # at: deleted_input
    except RuntimeError:
        assert bug
    torch.cuda.synchronize()


def input_deleted_in_capture():
    """As in `x = model(x)`. The input is no block of the graph's pool, and will be lent again."""
    x, graph = filled(1000), torch.cuda.CUDAGraph()
    kept = None if bug else x
    with torch.cuda.graph(graph):
        y = filled(1000)
        kernels.launch_twice(pointer(y.data_ptr()), pointer(x.data_ptr()), 1000, stream())
        x = y  # at: input_deleted_in_capture freed
    try:
        graph.replay()  # at: input_deleted_in_capture
    except RuntimeError:
        assert bug
    torch.cuda.synchronize()
    return kept


def input_replaced_at_its_address():
    """Correct: as torch.compile does, it replays only because the new input has the address of the old one."""
    x, y, graph = filled(700_000), filled(1000), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.launch_twice(pointer(y.data_ptr()), pointer(x.data_ptr()), 1000, stream())
    address = x.data_ptr()
    torch.cuda.synchronize()
    del x
    x = filled(700_000)
    assert x.data_ptr() == address
    exec(compile("graph.replay()", "site-packages/torch/_inductor/cudagraph_trees.py", "exec"), {"graph": graph})
    torch.cuda.synchronize()


def input_taken_by_compiled_code():
    """Correct: as torch.compile does, it drops an input during the capture, and replays before that can be lent again."""
    inputs, y, graph = [filled(1000)], filled(1000), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.launch_twice(pointer(y.data_ptr()), pointer(inputs[0].data_ptr()), 1000, stream())
        exec(compile("inputs.clear()", "site-packages/torch/_inductor/cudagraph_trees.py", "exec"), {"inputs": inputs})
    graph.replay()
    torch.cuda.synchronize()


def shared_private_pool():
    """Correct: as torch.compile does, it frees blocks of the pool during the captures and after them, and still uses them."""
    x, y, side, pool = filled(1000), filled(1000), torch.cuda.Stream(), torch.cuda.MemPool()
    graphs = [torch.cuda.CUDAGraph() for _ in range(3)]
    with torch.cuda.graph(graphs[0], pool=pool.id, stream=side):
        kernels.launch_ones(pointer(y.data_ptr()), 1000, stream())
    with torch.cuda.stream(side), torch.cuda.use_mem_pool(pool):
        large = filled(5_000_000)
    for graph in graphs[1:]:
        with torch.cuda.graph(graph, pool=pool.id, stream=side):
            middle, output = filled(1000), filled(1000)
            kernels.launch_twice(pointer(middle.data_ptr()), pointer(x.data_ptr()), 1000, stream())
            kernels.launch_twice(pointer(large.data_ptr()), pointer(middle.data_ptr()), 1000, stream())
            del middle
        del output
    address = large.data_ptr()
    del large
    for graph in graphs * 2:
        graph.replay()
        kernels.launch_twice(pointer(y.data_ptr()), pointer(address), 1000, stream())
    torch.cuda.synchronize()


def stale_in_own_pool():
    """No graph has this pool, so a freed block of it is just that."""
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        x = filled(1000)
    address = x.data_ptr()
    if bug:
        del x  # at: stale_in_own_pool freed
    kernels.launch_ones(pointer(address), 1000, stream())  # at: stale_in_own_pool
    torch.cuda.synchronize()
    x = None


def unordered_in_own_pool():
    side, y, pool = torch.cuda.Stream(), filled(3000), torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        x = filled(3000)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            kernels.launch_twice(pointer(y.data_ptr()), pointer(x.data_ptr()), 3000, stream())  # at: unordered_in_own_pool
        if not bug:
            torch.cuda.current_stream().wait_stream(side)
        del x  # at: unordered_in_own_pool freed
        filled(3000)
    torch.cuda.synchronize()


def growing_and_shrinking():
    """Correct: under expandable_segments, these blocks lie across mappings that come and go."""
    kept = []
    for count in (3_000_000, 17_000_000, 9_000_000, 31_000_000):
        x = filled(count)
        kept.append(filled(300_001))
        del x
        torch.cuda.empty_cache()
    for tensor in kept:
        kernels.launch_ones(pointer(tensor.data_ptr()), 300_001, stream())


def large_overflow():
    x = torch.empty(12_000_000, device="cuda")  # at: large_overflow allocated
    kernels.launch_ones(pointer(x.data_ptr()), 12_000_000 + bug, stream())  # at: large_overflow


def many_streams():
    """Correct: under expandable_segments, each stream reserves more addresses than the GPU has memory."""
    for _ in range(8):
        with torch.cuda.stream(torch.cuda.Stream()):
            filled(1000)


def threads():
    """Correct: each takes blocks that another has just freed."""
    workers = [threading.Thread(target=lambda: [filled(100 + 37 * (i % 9)).numel() for i in range(200)]) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def backward():
    """The bad launch is on autograd's thread."""
    class Overflowing(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.clone()

        @staticmethod
        def backward(context, gradient):
            kernels.launch_ones(pointer(gradient.data_ptr()), 1000 + bug, stream())  # at: in backward
            return gradient

    loss = Overflowing.apply(filled(1000).requires_grad_()).sin().sum()
    loss.backward()  # at: backward


for name in sys.argv[3:]:
    globals()[name]()
    torch.cuda.synchronize()
print("done")
