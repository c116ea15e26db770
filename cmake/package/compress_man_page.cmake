# CPack runs this on the files that it has staged for Debian.
file(GLOB_RECURSE page "${CPACK_TEMPORARY_DIRECTORY}/*/tenon.1")
execute_process(COMMAND gzip --best --no-name ${page} COMMAND_ERROR_IS_FATAL ANY)
