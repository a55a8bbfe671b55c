# packaging/release defines package_version and tree, and has already laid the files out in that folder.
Name: eks-token
Version: %{package_version}
Release: 1
Summary: Fast client-go credential plugin for Amazon EKS
License: Apache-2.0
AutoReqProv: no

# The binary is finished, and may be for another processor than this machine's tools.
%global __os_install_post %{nil}
%global _build_id_links none
%global debug_package %{nil}
# The same binary then gives the same package, and older versions of rpm can read it.
%global _buildhost eks-token
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1
%global _binary_payload w9.gzdio

%description
Gives kubectl, Helm and Terraform a bearer token for an EKS cluster.
It takes the place of "aws eks get-token" in a kubeconfig.

%install
cp -a "%{tree}/." "%{buildroot}"

%files
/usr/bin/eks-token
/usr/share/man/man1/eks-token.1.gz
/usr/share/doc/eks-token
/usr/share/bash-completion/completions/eks-token
/usr/share/zsh/site-functions/_eks-token
/usr/share/fish/vendor_completions.d/eks-token.fish
