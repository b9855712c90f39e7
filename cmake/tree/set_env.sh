# Points programs that were written for CANN at this tree:
#   . "$(foothill config --prefix)/set_env.sh"

# Bash and zsh say which file they are reading. Other shells have to ask the command.
_foothill=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE:-$0}")" && pwd -P)
[ -f "$_foothill/lib64/libfoothill.so" ] || _foothill=$(foothill config --prefix) || return

export ASCEND_TOOLKIT_HOME="$_foothill"
export ASCEND_HOME_PATH="$_foothill"
export ASCEND_INSTALL_PATH="$_foothill"
export ASCEND_OPP_PATH="$_foothill/opp"
export CANN_PATH="$_foothill"
export DDK_PATH="$_foothill"
export INSTALL_DIR="$_foothill"
export NNADAPTER_HUAWEI_ASCEND_NPU_SDK_ROOT="$_foothill"
export NPU_HOST_LIB="$_foothill/runtime/lib64/stub"

export PATH="$_foothill/bin${PATH:+:$PATH}"
export LD_LIBRARY_PATH="$_foothill/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export CMAKE_PREFIX_PATH="$_foothill${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
export PKG_CONFIG_PATH="$_foothill/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"

# The packages are beside a tree from pip, and inside a build folder. Adding a whole environment
# could hide another one's packages, so it is done only for a Python that lacks them.
for _packages in "${_foothill%/*}" "$_foothill/python"; do
  if [ -f "$_packages/acl/__init__.py" ] && ! python3 -c 'import foothill' 2>/dev/null; then
    export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$_packages"
  fi
done
unset _foothill _packages
