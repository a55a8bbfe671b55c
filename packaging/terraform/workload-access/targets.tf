locals {
  targets = {
    for key, target in var.targets : key => merge(target, {
      cluster = coalesce(target.cluster, key)
      region  = coalesce(target.region, local.region)
    })
  }
}

resource "aws_eks_access_entry" "this" {
  for_each = local.targets

  region            = each.value.region
  cluster_name      = each.value.cluster
  principal_arn     = local.role_arn
  kubernetes_groups = each.value.groups
  tags              = var.tags
}

resource "aws_eks_access_policy_association" "this" {
  for_each = { for key, target in local.targets : key => target if target.policy != null }

  region        = each.value.region
  cluster_name  = each.value.cluster
  principal_arn = aws_eks_access_entry.this[each.key].principal_arn
  policy_arn    = "arn:${local.partition}:eks::aws:cluster-access-policy/${basename(each.value.policy)}"

  access_scope {
    type       = each.value.namespaces == null ? "cluster" : "namespace"
    namespaces = each.value.namespaces
  }
}

# A token needs no IAM permission, but `eks-token kubeconfig add` looks the cluster up.
resource "aws_iam_role_policy" "describe_targets" {
  count = local.create_role && length(var.targets) > 0 ? 1 : 0

  name = "describe-target-clusters"
  role = aws_iam_role.this[0].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect = "Allow"
      Action = "eks:DescribeCluster"
      Resource = [
        for target in local.targets :
        "arn:${local.partition}:eks:${target.region}:${local.account}:cluster/${target.cluster}"
      ]
    }]
  })
}
