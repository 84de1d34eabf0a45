"""Which object a filmed person attends to (Nan et al., TIP 2021)."""
