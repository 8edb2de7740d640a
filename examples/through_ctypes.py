#!/usr/bin/env python3
"""Takes two determinants through the C interface: through_ctypes.py path/to/libmyriad.so"""

import ctypes
import sys
from ctypes import byref, c_double, c_int64, c_void_p

AUTOMATIC, DOUBLE, ROW_MAJOR = -2, 12, 22  # from myriad.h

library = ctypes.CDLL(sys.argv[1])
library.myriad_last_error.restype = ctypes.c_char_p


def call(name: str, *arguments: object) -> None:
    if getattr(library, f"myriad_{name}")(*arguments) != 0:
        raise RuntimeError(library.myriad_last_error().decode())


def main() -> int:
    context, a, det = c_void_p(), c_void_p(), c_void_p()
    call("context_create", byref(context), AUTOMATIC)
    call("batch_create", byref(a), context, DOUBLE, c_int64(2), c_int64(2), c_int64(2))
    call("batch_create", byref(det), context, DOUBLE, c_int64(2), c_int64(1), c_int64(1))

    values = (c_double * 2)()
    call("upload", a, DOUBLE, ROW_MAJOR, (c_double * 8)(2, 1, 1, 3, 0, 4, 1, 1), c_int64(8))
    call("det", a, det)
    call("download", det, DOUBLE, ROW_MAJOR, values, c_int64(2))
    print("determinants:", *values)

    mistake = ""
    try:
        call("det", a, None)
    except RuntimeError as error:
        mistake = str(error)
    print(mistake)

    library.myriad_batch_destroy(a)
    library.myriad_batch_destroy(det)
    library.myriad_context_destroy(context)
    return 0 if list(values) == [5, -4] and mistake == "myriad: det: det is null" else 1


if __name__ == "__main__":
    sys.exit(main())
