#!/bin/sh
test "$(cat)" = 56
