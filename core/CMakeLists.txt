find_package(absl CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(pegtl CONFIG REQUIRED)
find_package(Threads REQUIRED)

localmass_header_set(core HEADERS <Eigen/Core> DEPS Eigen3::Eigen
  OPTIONS -fno-math-errno)

# One library for each layer. Its include path holds links to its own folder and
# to those of the layers that it uses, so any other include fails.
function(localmass_core_layer layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  set(visible ${layer})
  foreach(library IN LISTS arg_PUBLIC)
    if(library MATCHES "^localmass::core_")
      get_target_property(below ${library} LOCALMASS_VISIBLE_LAYERS)
      list(APPEND visible ${below})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/layers/${layer})
  file(GLOB links ${root}/core/*)
  file(REMOVE ${root}/core/${layer} ${links})
  file(MAKE_DIRECTORY ${root}/core)
  foreach(folder IN LISTS visible)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/core/${folder}
      SYMBOLIC)
  endforeach()
  list(TRANSFORM arg_SOURCES PREPEND ${layer}/)
  localmass_library(core_${layer}
    HEADER_SET core INCLUDE_ROOT ${root}
    SOURCES ${arg_SOURCES} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set_target_properties(localmass_core_${layer} PROPERTIES
    LOCALMASS_VISIBLE_LAYERS "${visible}")
  target_compile_options(localmass_core_${layer} PRIVATE -fno-math-errno)
endfunction()

localmass_core_layer(exec
  SOURCES input_checks.cc thread_pool.cc work.cc
  PUBLIC absl::cord absl::function_ref absl::inlined_vector absl::span absl::status
         absl::statusor absl::strings
  PRIVATE Threads::Threads)
target_include_directories(localmass_core_exec PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

localmass_core_layer(naming
  SOURCES alignment.cc axis.cc indexed_name.cc matching.cc variable_check.cc
  PUBLIC localmass::core_exec absl::flat_hash_map)

# Header-only, so an installed package does not need them.
set(boost $<BUILD_INTERFACE:Boost::headers>)
set(eigen $<BUILD_INTERFACE:Eigen3::Eigen>)

localmass_core_layer(numerics
  SOURCES array_kernels.cc chebyshev.cc contour_kernels.cc count_kernels.cc
          decompositions.cc derivatives.cc interval_kernels.cc
          law_kernels.cc line_partition.cc log_beta.cc normal_draws.cc normal_kernels.cc
          openblas.cc pareto.cc
          principal_axes.cc quadrature.cc sobol.cc special_functions.cc
          truncated_normal.cc
  PUBLIC localmass::core_exec
  PRIVATE hwy::hwy ${boost} ${eigen} absl::str_format ${CMAKE_DL_LIBS})
# Highway includes each of these again for every instruction set.
file(GLOB kernels numerics/*_kernels.cc)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

localmass_core_layer(family
  SOURCES law_pool.cc line_measure.cc local_scale.cc normal_band.cc normal_pool.cc
          packed_laws.cc radial.cc truncated_law.cc
  PUBLIC localmass::core_numerics)
include(family/laws.cmake)

localmass_core_layer(formula
  SOURCES block_gradients.cc definitions.cc expression.cc operation.cc program.cc
          program_builder.cc rounded_zero.cc stable_logs.cc
  PUBLIC localmass::core_numerics
  PRIVATE ${eigen} $<BUILD_INTERFACE:taocpp::pegtl>)

localmass_core_layer(measure
  SOURCES basic_measures.cc composite_measures.cc gaussian_forms.cc
          gaussian_measures.cc low_rank_covariance.cc low_rank_measures.cc
          marginal.cc pooled.cc structure.cc
  PUBLIC localmass::core_family
  PRIVATE ${eigen})

localmass_core_layer(prepare
  SOURCES distance.cc gaussian_form.cc gaussian_spectrum.cc
          independent_coordinates.cc low_rank_view.cc radial_scale.cc
  PUBLIC localmass::core_measure
  PRIVATE ${eigen})

localmass_core_layer(sample
  SOURCES copies.cc rounding.cc row_order.cc sample.cc
  PUBLIC localmass::core_measure
  PRIVATE ${boost} absl::flat_hash_map absl::flat_hash_set absl::str_format)

localmass_core_layer(density
  SOURCES block_log_density.cc component.cc component_derivatives.cc
          component_scale.cc likelihood.cc
          log_density.cc log_posterior.cc near_point.cc poles.cc region.cc
          regression.cc restricted_density.cc singularities.cc
          smoothed_component.cc smoothed_log_density.cc wall.cc
  PUBLIC localmass::core_formula localmass::core_prepare
  PRIVATE ${eigen})

localmass_core_layer(inference
  SOURCES axis_proposal.cc chords.cc curvature.cc draw_and_weigh.cc
          fitted_sampler.cc
          funnels.cc importance.cc independent_draws.cc jackknife.cc
          mirror_images.cc mode_search.cc newton.cc pilot.cc profile_proposal.cc
          proposal.cc proposal_fit.cc ray_proposal.cc table_proposal.cc
          weighted_sample.cc
  PUBLIC localmass::core_density localmass::core_sample
  PRIVATE ${eigen} absl::str_format)

localmass_core_layer(posterior
  SOURCES components.cc conjugate.cc line_scan.cc normalisation.cc on_line.cc
          posterior.cc posterior_law.cc properness.cc
  PUBLIC localmass::core_inference
  PRIVATE ${eigen})

localmass_core_layer(mass
  SOURCES distance_profile.cc distance_transform.cc gaussian_box.cc
          gaussian_contour.cc gaussian_series.cc known_mass.cc line_mass.cc
          low_rank_mass.cc low_rank_table.cc
          mass_methods.cc product_mass.cc radial_mass.cc
          radii.cc sampled_mass.cc truncation.cc
  PUBLIC localmass::core_posterior
  PRIVATE ${eigen})

localmass_core_layer(index
  SOURCES curve_fit.cc curve_index.cc derived_index.cc numerical_index.cc
          regimes.cc scale_rules.cc
  PUBLIC localmass::core_mass
  PRIVATE ${boost} ${eigen})

localmass_core_layer(divergence
  SOURCES bounds.cc box_divergence.cc density_terms.cc density_tree.cc integrand.cc
          gaussian_divergence.cc gaussian_moments.cc gaussian_path.cc
          known_re_kl.cc limits.cc line_divergence.cc sampled_divergence.cc
          short_segments.cc
  PUBLIC localmass::core_index
  PRIVATE ${boost} ${eigen} absl::str_format)

localmass_core_layer(draws
  SOURCES batches.cc cells.cc center.cc draws_divergence.cc
          draws_limits.cc draws_mass.cc exponent.cc intervals.cc near_law.cc
          series.cc share.cc ties.cc
          whitening.cc window.cc
  PUBLIC localmass::core_divergence
  PRIVATE ${boost} ${eigen} absl::flat_hash_map absl::flat_hash_set
          absl::str_format)

localmass_core_layer(sampler
  SOURCES ensemble.cc frame.cc gradient_source.cc level_curve.cc march.cc
          metric.cc mixing.cc no_u_turn.cc probes.cc profile.cc robust.cc
          scouts.cc slice_chains.cc slice_draws.cc slices.cc whole_draws.cc
  PUBLIC localmass::core_inference
  PRIVATE ${boost} ${eigen})

localmass_core_layer(user_model
  SOURCES corrected_draws.cc link.cc linked_parameters.cc model_measure.cc
          sliced_law.cc sliced_marginal.cc stand_in.cc starts.cc user_density.cc
  PUBLIC localmass::core_draws localmass::core_naming localmass::core_sampler
  PRIVATE ${boost} ${eigen} absl::str_format)

include(algebra/layer.cmake)
include(transport/layer.cmake)

localmass_core_layer(tempering
  SOURCES hamiltonian_move.cc islands.cc mass_matrix.cc
  PUBLIC localmass::core_density
  PRIVATE ${eigen})

localmass_core_layer(singular
  SOURCES conclusion.cc confined_loss.cc cooling.cc extrapolation.cc
          learning_coefficient.cc local_cooling.cc
  PUBLIC localmass::core_algebra localmass::core_tempering
         localmass::core_user_model
  PRIVATE ${eigen} absl::str_format)

localmass_core_layer(derived
  SOURCES affine_image.cc derive.cc derived_draws.cc derived_mass.cc
          derived_scale.cc descent.cc element_names.cc forms.cc parts.cc
          quantities.cc tempered_masses.cc
  PUBLIC localmass::core_singular localmass::core_transport
  PRIVATE ${eigen} absl::str_format)

include(model/layer.cmake)

localmass_core_layer(front
  SOURCES calls.cc derived_comparison.cc far_center.cc model_calls.cc
  PUBLIC localmass::core_derived
  PRIVATE ${eigen})

localmass_core_layer(coordinates
  SOURCES by_law.cc by_marginal.cc coordinate_masses.cc
  PUBLIC localmass::core_front localmass::core_naming
  PRIVATE ${eigen})

localmass_core_layer(audit
  SOURCES audit.cc audited_side.cc correlation.cc crossings.cc deficit.cc
          dependence.cc diagnosis.cc
          draws_side.cc exact_search.cc findings.cc histogram.cc
          joint_findings.cc joint_regions.cc judge.cc known_side.cc
          multiscale_scan.cc normal_scores.cc projections.cc ruling.cc survey.cc
  PUBLIC localmass::core_front localmass::core_naming
  PRIVATE ${boost} ${eigen} absl::str_format)

include(null_draws/layer.cmake)
include(bayes/layer.cmake)

# What users link.
add_library(localmass_core INTERFACE)
add_library(localmass::core ALIAS localmass_core)
set_target_properties(localmass_core PROPERTIES EXPORT_NAME core)
target_link_libraries(localmass_core INTERFACE
  localmass::core_audit localmass::core_bayes localmass::core_coordinates
  localmass::core_model)
set_property(GLOBAL APPEND PROPERTY LOCALMASS_LIBRARIES localmass_core)

localmass_test(thread_pool LABELS core
  SOURCES exec/thread_pool_test.cc DEPS localmass::core_exec)

if(LOCALMASS_BUILD_TESTS)
  find_package(nlohmann_json CONFIG REQUIRED)
  add_library(core_cases STATIC testing/cases.cc testing/chance.cc)
  target_include_directories(core_cases PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(core_cases
    PUBLIC localmass::core absl::str_format
    PRIVATE GTest::gtest nlohmann_json::nlohmann_json)

  # With the include path of one layer, a header of a lower one is found, and a
  # header of a higher one is not.
  add_test(NAME layers COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -M -x c++ /dev/null
      "-I$<JOIN:$<TARGET_PROPERTY:localmass_core_density,INCLUDE_DIRECTORIES>,;-I>"
      -include core/exec/limits.h -include core/inference/proposal.h)
  set_tests_properties(layers PROPERTIES LABELS core
    PASS_REGULAR_EXPRESSION "core/inference/proposal.h.*(No such file|not found)"
    FAIL_REGULAR_EXPRESSION "limits.h.? ?(No such file|file not found)")
endif()

localmass_test(naming LABELS core
  SOURCES naming/naming_test.cc DEPS localmass::core_naming)
localmass_test(family LABELS core
  SOURCES family/family_test.cc family/normal_or_atom_test.cc
  DEPS core_cases)
localmass_test(index LABELS core SOURCES index/index_test.cc DEPS core_cases)
localmass_test(draws LABELS core
  SOURCES draws/draws_test.cc draws/origin_test.cc null_draws/null_draws_test.cc
  DEPS core_cases hwy::hwy)
localmass_test(mass LABELS core
  SOURCES mass/ball_mass_test.cc mass/low_rank_test.cc mass/product_test.cc
          mass/property_test.cc mass/reference_test.cc mass/truncation_test.cc
          coordinates/coordinate_masses_test.cc
  DEPS core_cases hwy::hwy)
localmass_test(divergence LABELS core
  SOURCES divergence/property_test.cc divergence/re_kl_test.cc
          divergence/reference_test.cc
  DEPS core_cases)
localmass_test(measure LABELS core
  SOURCES measure/marginal_test.cc measure/pooled_test.cc
  DEPS core_cases hwy::hwy)
localmass_test(audit LABELS core
  SOURCES audit/audit_test.cc audit/dependence_test.cc audit/exact_search_test.cc
          audit/multiscale_scan_test.cc
  DEPS core_cases)
localmass_test(formula LABELS core
  SOURCES formula/formula_test.cc formula/tails_test.cc
  DEPS core_cases hwy::hwy nlohmann_json::nlohmann_json)
localmass_test(numerics LABELS core
  SOURCES numerics/numerics_test.cc DEPS localmass::core_numerics Eigen3::Eigen)
localmass_test(inference LABELS core
  SOURCES density/density_test.cc inference/chords_test.cc
          inference/integration_test.cc inference/newton_test.cc
  DEPS core_cases Eigen3::Eigen)
localmass_test(posterior LABELS core
  SOURCES posterior/deferred_test.cc posterior/line_test.cc
          posterior/sampled_test.cc posterior/theorems_test.cc
  DEPS core_cases)
localmass_test(user_model LABELS core
  SOURCES user_model/user_model_test.cc DEPS core_cases Eigen3::Eigen)
localmass_test(singular LABELS core
  SOURCES derived/derived_test.cc singular/learning_coefficient_test.cc
          tempering/islands_test.cc
  DEPS core_cases Eigen3::Eigen)
localmass_test(model LABELS core
  SOURCES model/averages_test.cc model/model_test.cc model/regularity_test.cc
  DEPS core_cases hwy::hwy)

localmass_fuzzer(formula
  SOURCES formula/fuzz/formula_fuzzer.cc DEPS localmass::core_formula
  CORPUS formula/fuzz/seeds)
