//! eks-token
