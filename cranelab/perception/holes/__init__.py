"""From a spreader camera's pixels to lock holes, in metres with a covariance."""
