localmass_core_layer(model
  SOURCES asymptotics.cc bridge.cc exact_marginals.cc gaussian_averages.cc
          ladder.cc laplace.cc maxima.cc model.cc observations.cc plug_in.cc power_tails.cc
          regularity.cc row_sums.cc sampled_averages.cc sampled_marginals.cc
          second_opinion.cc tempered_posterior.cc unbounded_likelihood.cc
          user_analysis.cc user_modes.cc user_sample.cc
  PUBLIC localmass::core_tempering localmass::core_transport
         localmass::core_user_model
  PRIVATE ${eigen} absl::str_format)

localmass_test(tempered_model LABELS core
  SOURCES model/marginals_test.cc model/tempering_test.cc
  DEPS core_cases ${eigen})
localmass_test(own_model_analysis LABELS core
  SOURCES model/user_analysis_test.cc DEPS core_cases)
