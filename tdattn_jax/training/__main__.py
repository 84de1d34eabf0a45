"""Names the devices that training would use, or says why it cannot. `make` asks this first."""

import sys

from tdattn_jax.system.errors import UserError
from tdattn_jax.training.devices import Devices

try:
    devices = Devices.find()
except UserError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(2)
print(f"Found {len(devices)} × {devices.local[0].device_kind}")
