/* One call of each kernel of linear algebra, whether or not it takes the shapes. */
#ifndef TENON_TESTS_SUPPORT_FACTORISATIONS_H
#define TENON_TESTS_SUPPORT_FACTORISATIONS_H

#include "support/fixture.h"

static inline void call_every_routine(tn_tensor *a, tn_tensor *b) {
  tn_linalg_lu(a);
  tn_linalg_qr(a, .mode = "complete");
  tn_geqrf_results reflections = tn_geqrf(a);
  tn_linalg_householder_product(reflections.a, reflections.tau);
  tn_ormqr(reflections.a, reflections.tau, b);
  tn_linalg_svd(a);
  tn_linalg_svd(a, .full_matrices = false);
  tn_linalg_svdvals(a);
  tn_linalg_lstsq(a, b, .driver = "gels");
  tn_linalg_lstsq(a, b, .driver = "gelsy");
  tn_linalg_lstsq(a, b, .driver = "gelsd");
  tn_linalg_lstsq(a, b, .driver = "gelss");
  tn_linalg_solve_ex(a, b);
  tn_linalg_solve_triangular(a, b, true);
  tn_linalg_det(a);
  tn_linalg_cholesky_ex(a);
  tn_linalg_ldl_factor_ex_results ldl = tn_linalg_ldl_factor_ex(a, .hermitian = true);
  tn_linalg_ldl_solve(ldl.LD, ldl.pivots, b);
  tn_linalg_eig(a);
  tn_linalg_eigvals(a);
  tn_linalg_eigh(a);
  tn_linalg_eigvalsh(a);
  tn_matrix_exp(a);
}

#endif
