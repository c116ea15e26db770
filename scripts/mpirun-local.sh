#!/usr/bin/env bash
# mpirun-local.sh RANKS PROGRAM [ARGUMENT...]: runs a job on this host alone, even as root, in a
# container, or with more ranks than cores. With RANKS of "alone", there is no mpirun.
set -euo pipefail

# Messages go through shared memory, which is not copied across processes: containers forbid that.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
# Nothing probes for a fabric, a scheduler or a display, and nothing starts ssh.
export OMPI_MCA_mtl=^ofi,psm,psm2 OMPI_MCA_osc=sm OMPI_MCA_ras=^slurm,gridengine
export OMPI_MCA_plm=isolated OMPI_MCA_ess_singleton_isolated=1 HWLOC_COMPONENTS=-gl,-opencl
# The ranks reach mpirun through PMIx, on 127.0.0.1. Its port for other hosts carries nothing, but
# cannot be turned off, and Open MPI 4 binds it to every address.
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_oob_tcp_disable_ipv6_family=1
export OMPI_MCA_mpi_yield_when_idle=1

ranks=$1
shift
[[ $ranks != alone ]] || exec "$@"
exec mpirun --allow-run-as-root --oversubscribe --bind-to none --stdin none -n "$ranks" "$@"
