"""What the worker is compared with. Each is a program that takes a `Task`, and none imports `stream_rtm`."""
