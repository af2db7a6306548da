localmass_core_layer(bayes
  SOURCES bayes_factor.cc draws_reading.cc law_reading.cc model_reading.cc
          null_reader.cc own_prior.cc pairing.cc ratio.cc sampled_reading.cc
          sheared_proposal.cc
  PUBLIC localmass::core_front localmass::core_naming localmass::core_null_draws
  PRIVATE ${eigen} absl::str_format)

localmass_test(bayes_factor LABELS core
  SOURCES bayes/bayes_factor_test.cc bayes/sampled_test.cc DEPS core_cases)
