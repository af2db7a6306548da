localmass_core_layer(null_draws
  SOURCES null_draws.cc
  PUBLIC localmass::core_draws
  PRIVATE ${boost} ${eigen} absl::str_format)
