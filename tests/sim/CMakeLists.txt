foldpost_library(sim intake)
foldpost_program(simulator sim program)
# foldpost::is_signed_by: see signatures.cpp.
set(signature_check _ZN8foldpost12is_signed_byERKNS_2IdINS_12PublicKeyTagELm32EEESt17basic_string_viewIcSt11char_traitsIcEERKNS0_INS_12SignatureTagELm64EEE)
set_source_files_properties(signatures.cpp PROPERTIES
  COMPILE_DEFINITIONS FOLDPOST_SIGNATURE_CHECK="${signature_check}")
target_link_options(simulator PRIVATE LINKER:--wrap=${signature_check}
  LINKER:--undefined=__wrap_${signature_check})
