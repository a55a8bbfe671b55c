variable "role_name" {
  description = "Name of the IAM role to create. Give this or role_arn."
  type        = string
  default     = null

  validation {
    condition     = var.role_name == null || can(regex("^[\\w+=,.@-]{1,64}$", var.role_name))
    error_message = "role_name must be 1 to 64 letters, digits or any of _+=,.@-."
  }
}

variable "role_arn" {
  description = "An existing role to associate through pod_identity. Its trust policy is left alone."
  type        = string
  default     = null

  validation {
    condition     = (var.role_arn == null) != (var.role_name == null)
    error_message = "Give exactly one of role_name (create a role) and role_arn (use an existing one)."
  }
  validation {
    condition     = var.role_arn == null || can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$", var.role_arn))
    error_message = "role_arn must look like arn:aws:iam::111122223333:role/NAME."
  }
  validation {
    condition     = var.role_arn == null || var.oidc == null
    error_message = "oidc needs role_name: the trust is part of the role, and this module edits no existing role."
  }
}

variable "pod_identity" {
  description = "The service account that gets the role through EKS Pod Identity. Give this or oidc."
  type = object({
    cluster         = string
    namespace       = string
    service_account = string
  })
  default = null

  validation {
    condition     = (var.pod_identity == null) != (var.oidc == null)
    error_message = "Give exactly one of pod_identity and oidc."
  }
  validation {
    condition     = var.pod_identity == null || can(regex("^[0-9A-Za-z][\\w-]{0,99}$", var.pod_identity.cluster))
    error_message = "pod_identity.cluster must be the cluster's name, not its ARN."
  }
  validation {
    condition = var.pod_identity == null || can([
      regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", var.pod_identity.namespace),
      regex("^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$", var.pod_identity.service_account),
    ])
    error_message = "pod_identity.namespace and service_account must be exact Kubernetes names, without wildcards."
  }
}

variable "oidc" {
  description = "The OIDC tokens that may assume the role. With create_provider, the issuer is also registered in IAM."
  type = object({
    issuer           = string
    subjects         = optional(list(string), [])
    subject_patterns = optional(list(string), [])
    audience         = optional(string, "sts.amazonaws.com")
    authorized_party = optional(string)
    create_provider  = optional(bool, false)
  })
  default = null

  validation {
    condition     = var.oidc == null || can(regex("^(https://)?[0-9A-Za-z.-]+(/[\\w.~%/-]*)?$", var.oidc.issuer))
    error_message = "oidc.issuer must be the token's iss claim: an https address with no port, query or wildcard."
  }
  validation {
    condition     = var.oidc == null || try(length(var.oidc.subjects) + length(var.oidc.subject_patterns) > 0, false)
    error_message = "oidc needs at least one entry in subjects or subject_patterns."
  }
  # IAM expands policy variables even under StringEquals, so they are refused with the wildcards.
  validation {
    condition = var.oidc == null || try(alltrue([
      for claim in concat([var.oidc.audience], compact([var.oidc.authorized_party]), var.oidc.subjects) :
      claim != "" && claim == trimspace(claim) && length(regexall("[*?]|[$][{]", claim)) == 0
    ]), false)
    error_message = "oidc.subjects, audience and authorized_party must be exact claims: not empty, with no '*', '?', policy variable or outer spaces. For a subject that changes with every run, use subject_patterns."
  }
  # Many issuers serve all of their customers, so "organization:*" or "organization:acme*" would let strangers in.
  validation {
    condition = var.oidc == null || try(alltrue([
      for pattern in var.oidc.subject_patterns :
      can(regex("^([^*]+[:/][^*:/]+|[{][^*]+[}])[:/][*]", pattern)) && pattern == trimspace(pattern) && length(regexall("[?]|[$][{]", pattern)) == 0
    ]), false)
    error_message = "Each of oidc.subject_patterns must name its owner in full, then ':' or '/', before its first '*', as in organization:acme:pipeline:shop:*. It may hold no '?', policy variable or outer spaces."
  }
  validation {
    condition = var.oidc == null || try(trimprefix(var.oidc.issuer, "https://") != "accounts.google.com" || (
      !var.oidc.create_provider && var.oidc.authorized_party == null && length(var.oidc.subject_patterns) == 0
    ), false)
    error_message = "For Google, give the service accounts' unique IDs as oidc.subjects, and leave out create_provider, authorized_party and subject_patterns. IAM already knows this issuer."
  }
}

variable "targets" {
  description = "Clusters in this account that the role may reach. The key is the cluster's name, unless cluster is set."
  type = map(object({
    cluster    = optional(string)
    region     = optional(string)
    policy     = optional(string)
    namespaces = optional(list(string))
    groups     = optional(list(string), [])
  }))
  default  = {}
  nullable = false

  validation {
    condition = alltrue([
      for key, target in var.targets :
      can(regex("^[0-9A-Za-z][\\w-]{0,99}$", target.cluster == null ? key : target.cluster))
    ])
    error_message = "A target's key, or its cluster, must be the cluster's name, not its ARN or a wildcard."
  }
  validation {
    condition = alltrue([
      for target in var.targets : target.region == null || can(regex("^[a-z0-9-]+$", target.region))
    ])
    error_message = "A target's region must look like eu-west-1."
  }
  validation {
    condition     = alltrue([for target in var.targets : target.policy != null || length(target.groups) > 0])
    error_message = "A target needs a policy, groups or both."
  }
  validation {
    condition = alltrue([
      for target in var.targets :
      target.policy == null || can(regex("^(arn:aws[a-z-]*:eks::aws:cluster-access-policy/)?\\w+$", target.policy))
    ])
    error_message = "A target's policy must be an EKS access policy such as AmazonEKSViewPolicy, or its ARN; not an IAM policy."
  }
  # An empty list must not quietly become the whole cluster.
  validation {
    condition = alltrue([
      for target in var.targets :
      target.namespaces == null || try(length(target.namespaces) > 0 && target.policy != null, false)
    ])
    error_message = "A target's namespaces limit its policy: give a policy and at least one namespace, or leave namespaces out for the whole cluster."
  }
}

variable "permissions_boundary" {
  description = "ARN of a permissions boundary for the new role."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags for everything that the module creates."
  type        = map(string)
  default     = {}
  nullable    = false
}
