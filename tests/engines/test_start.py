import gc

import pytest

from explorer.engines.start import collection_paused


def test_the_collector_is_left_as_it_was_found_even_after_a_failure():
    with pytest.raises(ImportError), collection_paused():
        with collection_paused():
            pass
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()
