from arena.compiling import kernel


def test_a_kernel_runs_even_if_it_has_nowhere_to_be_kept():
    assert kernel(eval("lambda x: x + 1"))(2) == 3  # it has no file to be cached beside
