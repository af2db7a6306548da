localmass_core_layer(null_draws
  SOURCES density_at_null.cc local_likelihood.cc null_draws.cc one_mode.cc
          sorted_draws.cc
  PUBLIC localmass::core_draws
  PRIVATE ${eigen} absl::str_format)
