localmass_core_layer(bayes
  SOURCES bayes_factor.cc
  PUBLIC localmass::core_front localmass::core_naming localmass::core_null_draws
  PRIVATE ${eigen} absl::str_format)
