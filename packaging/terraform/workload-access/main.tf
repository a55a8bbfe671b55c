data "aws_caller_identity" "current" {}
data "aws_partition" "current" {}
data "aws_region" "current" {}

locals {
  account   = data.aws_caller_identity.current.account_id
  partition = data.aws_partition.current.partition
  region    = data.aws_region.current.region

  # Decided by role_name, since role_arn may be unknown until apply.
  create_role = var.role_name != null
  role_arn    = local.create_role ? aws_iam_role.this[0].arn : var.role_arn

  pod_identity_trust = var.pod_identity == null ? null : jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Condition = {
        StringEquals = {
          "aws:RequestTag/eks-cluster-arn"            = "arn:${local.partition}:eks:${local.region}:${local.account}:cluster/${var.pod_identity.cluster}"
          "aws:RequestTag/kubernetes-namespace"       = var.pod_identity.namespace
          "aws:RequestTag/kubernetes-service-account" = var.pod_identity.service_account
        }
      }
    }]
  })
}

resource "aws_iam_role" "this" {
  count = local.create_role ? 1 : 0

  name                 = var.role_name
  assume_role_policy   = coalesce(local.pod_identity_trust, local.oidc_trust)
  permissions_boundary = var.permissions_boundary
  tags                 = var.tags

  depends_on = [aws_iam_openid_connect_provider.this]
}

resource "aws_eks_pod_identity_association" "this" {
  count = var.pod_identity == null ? 0 : 1

  cluster_name    = var.pod_identity.cluster
  namespace       = var.pod_identity.namespace
  service_account = var.pod_identity.service_account
  role_arn        = local.role_arn
  tags            = var.tags
}
