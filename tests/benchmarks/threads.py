"""Import before numpy: Clinistat then runs BLAS on one thread, as the application does, and peers keep every core."""

import os

PEER_ENVIRONMENT = dict(os.environ)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
