benchlane_library(devices devices base spec)
