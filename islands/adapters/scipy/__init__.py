"""`algorithm=scipy`. Only `methods` and `options` import scipy, and they are loaded on use."""
