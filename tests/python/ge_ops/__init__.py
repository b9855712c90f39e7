"""What each GE operator should give, worked out with NumPy. test_ge_ops.py runs the cases."""

import importlib
import pkgutil

# Importing a module registers its cases.
for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
