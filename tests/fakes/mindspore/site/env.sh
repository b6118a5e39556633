# shellcheck shell=bash
PATH=$(dirname "${BASH_SOURCE[0]}")/bin:$PATH
