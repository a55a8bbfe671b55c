/* Linux maps a program 64 KiB at a time. This sets apart the libraries and modules that a cache hit
   never runs, so that a hit maps less. A name that is missing or out of date costs only memory. */
SECTIONS {
    .text.cold : {
        *(.text.*aws_sdk* .text.*aws_smithy* .text.*aws_runtime* .text.*aws_config*
          .text.*zbus* .text.*zvariant* .text.*secret_service* .text.*keyring* .text.*num_bigint*
          .text.*rustls* .text.*webpki* .text.*hyper* .text.*reqwest* .text.*tower* .text.*idna* .text.*icu_*
          .text.*tokio* .text.*async_* .text.*futures* .text.*tracing*
          .text.*granit* .text.*similar* .text.*encoding_rs* .text.*indicatif*
          .text.*clap_complete* .text.*clap_mangen*
          .text.*gimli* .text.*addr2line* .text.*miniz* .text.*demangle* .text.*backtrace*
          .text.*6doctor* .text.*10kubeconfig* .text.*3net*)
    }
} INSERT AFTER .text;
