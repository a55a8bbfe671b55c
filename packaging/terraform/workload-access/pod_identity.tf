locals {
  pod_identity_statements = [
    for pods in var.pod_identity[*] : {
      Effect    = "Allow"
      Principal = { Service = "pods.eks.amazonaws.com" }
      Action    = ["sts:AssumeRole", "sts:TagSession"]
      Condition = {
        StringEquals = {
          "aws:RequestTag/eks-cluster-arn"            = "arn:${local.partition}:eks:${local.region}:${local.account}:cluster/${pods.cluster}"
          "aws:RequestTag/kubernetes-namespace"       = pods.namespace
          "aws:RequestTag/kubernetes-service-account" = try(one(local.service_accounts), local.service_accounts)
        }
      }
    }
  ]

  service_accounts = flatten([for pods in var.pod_identity[*] : [pods.service_account[*], pods.service_accounts]])
}

# Counted without reading service_account, which may be unknown until apply.
resource "aws_eks_pod_identity_association" "this" {
  count = length([for pods in var.pod_identity[*] : pods if length(pods.service_accounts) == 0])

  cluster_name    = var.pod_identity.cluster
  namespace       = var.pod_identity.namespace
  service_account = var.pod_identity.service_account
  role_arn        = local.role_arn
  tags            = var.tags
}

resource "aws_eks_pod_identity_association" "each" {
  for_each = toset(flatten(var.pod_identity[*].service_accounts))

  cluster_name    = var.pod_identity.cluster
  namespace       = var.pod_identity.namespace
  service_account = each.key
  role_arn        = local.role_arn
  tags            = var.tags
}
