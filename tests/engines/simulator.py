"""Runs a block's threads for Numba's CUDA simulator, whose own way spins at every barrier."""

import threading

from numba.cuda.simulator.kernel import BlockManager, BlockThread

_PATIENCE = 60  # seconds, for a barrier that some thread never reaches


class TakingTurns(BlockManager):
    def run(self, block, *arguments):
        count, _, _ = self._block_dim
        barrier, turn = threading.Barrier(count, timeout=_PATIENCE), threading.Lock()
        errors = []

        def work():
            with turn:
                try:
                    self._f(*arguments)
                except Exception as error:
                    errors.append(error)
                    barrier.abort()

        def syncthreads():
            turn.release()
            try:
                barrier.wait()
            finally:
                turn.acquire()

        threads = [BlockThread(work, self, block, (n, 0, 0), False) for n in range(count)]
        for thread in threads:
            thread.syncthreads = syncthreads
            thread.start()
        for thread in threads:
            thread.join()
        if errors:
            raise errors[0]
