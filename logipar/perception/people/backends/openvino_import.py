"""OpenVINO, imported so that it sends nothing anywhere. Import it only from here.

Its package imports a converter of models, which reports that import to its makers. The runtime does without it.
"""

import sys

_CONVERTER = "openvino.tools.ovc"

_is_first_import = "openvino" not in sys.modules
if _is_first_import:
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
try:
    import openvino
    from openvino import opset15 as ops
finally:
    if _is_first_import:
        del sys.modules[_CONVERTER]  # a program that wants the converter can still import it by this name

__all__ = ["openvino", "ops"]
